GO ?= optbuild

.PHONY: invoice check

invoice:
	$(GO) build -o app.bin .

check: invoice
	optbuild check
	optbuild verify app.bin
