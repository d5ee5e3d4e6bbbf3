package chart

import "slices"

// Suspects draws a graph as Graph does, and picks out some of its names and the edges that have a load.
func Suspects(title string, rows [][]string, edges []Edge, names []string) *Chart {
	const suspectColor = "#c62828"
	c := Graph(title, rows, edges)
	for i := range c.Dots {
		if slices.Contains(names, c.Dots[i].Tip) {
			c.Dots[i].Fill = suspectColor
		}
	}
	var suspects []path // drawn last, over the rest
	for i, e := range edges {
		if e.Load > 0 {
			c.Paths[i].Stroke = suspectColor
			suspects = append(suspects, c.Paths[i])
		}
	}
	c.Paths, c.Legend = append(c.Paths, suspects...), []key{{suspectColor, "named by a finding"}}
	return c
}
