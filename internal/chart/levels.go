package chart

import (
	"math"
	"slices"
)

// Sample is one of a row of runs.
type Sample struct {
	Name, Tip string
	Value     *float64 // nil leaves a gap
	Doubtful  bool
}

// Level is where the samples lie from one index up to another.
type Level struct {
	From, To int
	Value    float64
}

// Mark is a change of level at a sample, which may be any from Earliest to Latest.
type Mark struct {
	At, Earliest, Latest int
	Text                 string
	Alarming             bool
}

// Levels draws a dot for each run, the levels that the dots lie about, and the marks between those.
func Levels(title string, y Quantity, samples []Sample, levels []Level, marks []Mark) *Chart {
	const mostLabels, doubtfulColor = 10, "#b4bac2"
	var all Series
	for _, s := range samples {
		if s.Value != nil {
			all.Points = append(all.Points, Point{Y: 1.05 * *s.Value}) // so that no dot lies on the frame
		}
	}
	c, up := newPlot(title, y, []Series{all})
	each := (plotRight - plotLeft) / float64(len(samples))
	edge := func(i int) float64 { return plotLeft + each*float64(i) }
	legend := func(k key) {
		if !slices.Contains(c.Legend, k) {
			c.Legend = append(c.Legend, k)
		}
	}

	var names []string
	for _, s := range samples {
		names = append(names, s.Name)
	}
	stride := int(math.Ceil(max(float64(len(samples))/mostLabels, (room(names)+2*charWidth)/each)))
	for i, s := range samples {
		if i%stride == 0 {
			c.text(max(edge(i)+each/2, room(names)/2), plotBottom+16, "middle", shorten(s.Name, longestName))
		}
		color := palette[0]
		if s.Doubtful {
			color = doubtfulColor
		}
		if s.Value != nil {
			c.Dots = append(c.Dots, dot{edge(i) + each/2, up.at(*s.Value), color, s.Tip})
		}
		if s.Value != nil && s.Doubtful {
			legend(key{color, "left out"})
		}
	}
	c.rule(plotLeft, plotBottom, plotRight, plotBottom, axisColor)
	c.text((plotLeft+plotRight)/2, plotBottom+34, "middle", "run")
	for _, l := range levels {
		at := up.at(l.Value)
		c.Paths = append(c.Paths, path{Points: coordinates(edge(l.From), at) + coordinates(edge(l.To), at), Stroke: palette[1], Width: 2, Tip: up.spell(l.Value)})
		legend(key{palette[1], "median"})
	}
	for _, m := range marks {
		k := key{"#0072b233", "shift"}
		if m.Alarming {
			k = key{"#d9303044", "shift for the worse"}
		}
		legend(k)
		c.Boxes = append(c.Boxes, box{edge(m.Earliest), plotTop, max(edge(m.Latest+1)-edge(m.Earliest), 2), plotBottom - plotTop, k.Color, m.Text})
		c.rule(edge(m.At)+each/2, plotTop, edge(m.At)+each/2, plotBottom, axisColor)
		c.upright(edge(m.Earliest)-4, plotBottom-6, "start", shorten(m.Text, longestName))
	}
	return c
}
