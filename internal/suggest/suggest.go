// Package suggest lists the names that a user can choose, and finds the one that a mistyped word was meant to be.
package suggest

import (
	"cmp"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Question returns "did you mean NAME?", or "" if no name is near the word.
func Question(word string, names []string) string { return question(word, names, "") }

// Flag is [Question] for the names of long flags, which it takes without their dashes.
func Flag(word string, names []string) string { return question(word, names, "--") }

func question(word string, names []string, dashes string) string {
	word = strings.ToLower(word)
	var nearest []string
	least := min(2, (len(word)+1)/2) // two swapped letters count as two edits
	for _, name := range names {
		distance := levenshtein.ComputeDistance(word, name)
		if len(word) >= 3 && strings.HasPrefix(name, word) {
			distance = min(distance, 1)
		}
		if distance < least {
			least, nearest = distance, nil
		}
		if distance == least {
			nearest = append(nearest, dashes+name)
		}
	}
	if nearest == nil {
		return ""
	}
	return "did you mean " + strings.Join(nearest, " or ") + "?"
}

// Choices returns the [Question] if there is one, and else "want" and all the names.
func Choices(word string, names []string) string {
	return cmp.Or(Question(word, names), "want "+strings.Join(names, ", "))
}
