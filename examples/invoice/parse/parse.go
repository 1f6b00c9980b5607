// Package parse reads order lines.
package parse

// Line reads COUNTxPRICE.
func Line(text string) (count, price int) {
	for _, c := range text {
		if isDigit(c) {
			price = price*10 + int(c-'0')
		} else {
			count, price = price, 0
		}
	}
	return count, price
}

func isDigit(c rune) bool { return '0' <= c && c <= '9' }
