package machine

import (
	"fmt"
	"strconv"
	"strings"
)

// ParseFactor reads how many times faster something is, from text such as 10, 0.5 or 100x.
func ParseFactor(text string) (float64, error) {
	const most = 1e9
	x, err := strconv.ParseFloat(strings.Trim(text, "xX× "), 64)
	if err != nil || !(1/most <= x && x <= most) {
		return 0, fmt.Errorf("want a factor from %g to %g, such as 10 or 0.5", 1/most, most)
	}
	return x, nil
}
