.PHONY: check-docs
check-docs: all ## run the commands of the README and the tutorial, and check the docs' links
	@tests/docs/check $(abspath $(BUILD))
