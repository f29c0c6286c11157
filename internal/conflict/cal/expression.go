package cal

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

const (
	digits        = "0123456789"
	registerKinds = "ASVBT"
	operators     = "+-*/"

	// maxValue bounds every step of an expression, so that none overflows.
	maxValue = 1<<31 - 1
)

func isNameRune(r rune) bool { return 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' }

func isName(word string) bool {
	return word != "" && word[0] > '9' && !strings.ContainsFunc(word, func(r rune) bool { return !isNameRune(r) })
}

func looksLikeRegister(word string) bool {
	return len(word) > 1 && strings.Contains(registerKinds, word[:1]) && strings.Trim(word[1:], digits) == ""
}

// isExpression reports whether text is made of numbers and names, without registers.
func isExpression(text string) bool {
	words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(operators+" .", r) })
	for _, word := range words {
		if looksLikeRegister(word) || strings.ContainsFunc(word, func(r rune) bool { return !isNameRune(r) }) {
			return false
		}
	}
	return len(words) > 0
}

// word returns the bits of an expression or of a floating-point number, and which it was.
func (a *assembler) word(text string) (bits uint64, isFloat bool, err error) {
	if strings.ContainsAny(text, ".E") && strings.ContainsAny(text, digits) {
		x, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err == nil {
			return math.Float64bits(x), true, nil
		} else if errors.Is(err, strconv.ErrRange) {
			return 0, true, fmt.Errorf("%.40s is too large for a floating-point number", text)
		}
	}
	n, err := a.evaluate(text)
	return uint64(n), false, err
}

// evaluate returns the value of a sum of products of integers and names.
func (a *assembler) evaluate(text string) (int, error) {
	sum, product, operator := 0, 0, byte('+')
	for rest := text; ; {
		factor, after, err := a.factor(rest)
		if err != nil {
			if strings.ContainsAny(text, operators) {
				err = fmt.Errorf("in %.60q: %w", text, err)
			}
			return 0, err
		}
		switch operator {
		case '+':
			sum, product = sum+product, factor
		case '-':
			sum, product = sum+product, -factor
		case '*':
			product *= factor
		case '/':
			if factor == 0 {
				return 0, fmt.Errorf("%.60q divides by zero", text)
			}
			product /= factor
		}
		if max(product, -product, sum+product, -sum-product) > maxValue {
			return 0, fmt.Errorf("%.60q goes past the limit of %d", text, maxValue)
		}
		if after == "" {
			return sum + product, nil
		}
		operator, rest = after[0], after[1:]
	}
}

// factor takes a number or a name, with any signs before it, from the start of text. The rest is
// empty or starts with an operator.
func (a *assembler) factor(text string) (value int, rest string, err error) {
	word := strings.TrimLeft(text, "+- ")
	sign := 1 - 2*(strings.Count(text[:len(text)-len(word)], "-")%2)
	if end := strings.IndexAny(word, operators); end >= 0 {
		word, rest = word[:end], word[end:]
	}
	switch word = strings.TrimSpace(word); {
	case word == "":
		return 0, "", errors.New("a number or a name is missing")
	case strings.ContainsAny(word, "()"):
		return 0, "", errors.New("an expression has no parentheses; name the part with =")
	case strings.Contains(word, " "):
		return 0, "", fmt.Errorf("%.40q is more than one word; a comment starts with ;", word)
	case isName(word):
		s, err := a.lookUp(word, false)
		return sign * s, rest, err
	}
	n, err := strconv.ParseInt(word, 10, 32)
	if errors.Is(err, strconv.ErrRange) {
		return 0, "", fmt.Errorf("the limit of a number is %d", maxValue)
	} else if err != nil {
		return 0, "", fmt.Errorf("%.40q is neither an integer nor a name", word)
	}
	return sign * int(n), rest, nil
}
