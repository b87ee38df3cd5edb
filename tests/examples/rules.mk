.PHONY: check-examples
check-examples: all ## build docs/examples outside the checkout against `make install`, and run them
	+@MAKE='$(MAKE)' tests/examples/check
