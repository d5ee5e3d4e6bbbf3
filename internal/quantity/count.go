package quantity

import "strconv"

// FormatCount writes a number of things: "1 flow", "2 flows".
func FormatCount(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
