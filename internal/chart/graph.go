package chart

import "math"

// Edge joins two names of a graph.
type Edge struct {
	From, To     string
	Load, Paused float64 // each from 0 to 1
	Tip          string
}

const (
	pausedColor = "#d55e00"
	idleColor   = "#c9ced5"
)

// Graph draws rows of names from the bottom up. An edge's colour is its load, and
// dashes over it, thicker the more it was paused, are its pauses.
func Graph(title string, rows [][]string, edges []Edge) *Chart {
	const rowHeight, margin, lineHeight, wideFrom, arcSteps = 80.0, 20.0, 13.0, 16, 8
	c := &Chart{Title: title, Width: width}
	for _, row := range rows {
		if len(row) > wideFrom {
			c.Width, c.Wide = 2*width, true
		}
	}
	bottom := margin + 24 + rowHeight*float64(len(rows)-1)
	c.Height = bottom + room(rows[0]) + margin
	at := map[string]Point{}
	for tier, row := range rows {
		each := (c.Width - 2*margin) / float64(len(row))
		for i, name := range row {
			p := Point{margin + each*(float64(i)+0.5), bottom - rowHeight*float64(tier)}
			at[name], c.Dots = p, append(c.Dots, dot{p.X, p.Y, "#333333", name})
			if tier == 0 && i%int(math.Ceil(lineHeight/each)) == 0 {
				c.upright(p.X+4, p.Y+8, "end", shorten(name, longestName))
			} else if tier > 0 && i%int(math.Ceil((room(row)+8)/each)) == 0 {
				c.text(p.X, p.Y-8, "middle", shorten(name, longestName))
			}
		}
	}
	var pauses []path
	for _, e := range edges {
		from, to := at[e.From], at[e.To]
		line := path{Points: coordinates(from.X, from.Y) + coordinates(to.X, to.Y), Stroke: idleColor, Width: 1, Tip: e.Tip}
		if from.Y == to.Y { // an arc, which hides nothing that lies between
			line.Points = ""
			for i := range arcSteps + 1 {
				t := float64(i) / arcSteps
				line.Points += coordinates(from.X+t*(to.X-from.X), from.Y-4*t*(1-t)*40*math.Abs(to.X-from.X)/c.Width)
			}
		}
		if e.Load > 0 {
			line.Stroke, line.Width = shade(e.Load), 3
		}
		if c.Paths = append(c.Paths, line); e.Paused > 0 {
			pauses = append(pauses, path{Points: line.Points, Stroke: pausedColor, Width: 2 + 5*e.Paused, Dashes: "4 8", Tip: e.Tip})
		}
	}
	c.Paths = append(c.Paths, pauses...)
	c.Legend = []key{{idleColor, "idle"}, {shade(0), "light"}, {shade(0.5), "half"}, {shade(1), "full"}}
	if len(pauses) > 0 {
		c.Legend = append(c.Legend, key{pausedColor, "paused (dashes)"})
	}
	return c
}
