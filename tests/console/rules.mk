# The web console in headless Chromium. `make console-test T=word` chooses scenarios by name, and
# SCREENSHOTS=DIR keeps a picture of how each one ends.

DEBS_ALL += chromium chromium-driver python3-selenium fonts-dejavu-core eslint

CONSOLE_PYTHON = WSN_BUILD=$(abspath $(BUILD)) PYTHONDONTWRITEBYTECODE=1 /usr/bin/python3

.PHONY: console-test console-picture lint-javascript
console-test: $(BUILD)/wsnd ## test the web console in headless Chromium
	@$(CONSOLE_PYTHON) tests/console/run.py $(T)

console-picture: $(BUILD)/wsnd ## take docs/console.png again
	@$(CONSOLE_PYTHON) tests/console/picture.py docs/console.png

# Debian's eslint keeps its modules where only Debian's node looks by itself.
lint: lint-javascript
lint-javascript:
	@NODE_PATH=/usr/share/nodejs:/usr/lib/nodejs eslint --no-eslintrc \
		--config tests/console/eslintrc.json --format unix src/admin/assets
