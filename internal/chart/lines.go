package chart

import (
	"math"
	"slices"
)

// Point is a place in a chart's own quantities.
type Point struct{ X, Y float64 }

// Series is one line.
type Series struct {
	Name   string
	Points []Point
}

// Band shades a stretch of the X axis.
type Band struct {
	Name     string
	From, To float64
	Alarming bool
}

const (
	plotLeft, plotRight = 58, width - 18
	plotTop, plotBottom = 10, 200
)

// newPlot draws the Y axis, which always starts at zero.
func newPlot(title string, y Quantity, series []Series) (*Chart, scale) {
	c := &Chart{Title: title, Width: width, Height: plotBottom + 42}
	var largest float64
	for _, s := range series {
		for _, p := range s.Points {
			largest = max(largest, p.Y)
		}
	}
	up := newScale(y, largest, plotBottom, plotTop)
	for at, text := range up.ticks {
		c.rule(plotLeft, at, plotRight, at, gridColor)
		c.text(plotLeft-6, at+4, "end", text)
	}
	c.upright(13, (plotTop+plotBottom)/2, "middle", up.title)
	return c, up
}

func (c *Chart) line(i int, s Series, x func(float64) float64, up scale) (color string) {
	dashes := []string{"", "8 6", "3 11", "1 4"} // so that a line cannot hide an earlier one
	p := path{Stroke: palette[i%len(palette)], Width: 2.5, Dashes: dashes[i%len(dashes)]}
	for _, point := range s.Points {
		p.Points += coordinates(x(point.X), up.at(point.Y))
	}
	if c.Paths = append(c.Paths, p); s.Name != "" {
		c.Legend = append(c.Legend, key{p.Stroke, s.Name})
	}
	return p.Stroke
}

// Steps draws values over X from 0 to end. Each holds from the point before it.
func Steps(title string, x, y Quantity, end float64, series []Series, bands []Band) *Chart {
	c, up := newPlot(title, y, series)
	across := newScale(x, end, plotLeft, plotRight)
	c.bottomAxis(across, plotTop, plotBottom)
	for i, s := range series {
		steps, from := Series{Name: s.Name}, 0.0
		for _, p := range s.Points {
			steps.Points, from = append(steps.Points, Point{from, p.Y}, p), p.X
		}
		c.line(i, steps, across.at, up)
	}
	for _, b := range bands {
		k := key{"#f0b40055", b.Name}
		if b.Alarming {
			k.Color = "#d9303044"
		}
		if !slices.Contains(c.Legend, k) {
			c.Legend = append(c.Legend, k)
		}
		from := across.at(b.From)
		c.Boxes = append(c.Boxes, box{from, plotTop, max(across.at(b.To)-from, 2), plotBottom - plotTop, k.Color, b.Name})
	}
	return c
}

// Curves draws values over evenly spaced categories. A point's X is a category's index.
func Curves(title, x string, categories []string, y Quantity, series []Series) *Chart {
	const mostLabels = 8
	c, up := newPlot(title, y, series)
	each := (plotRight - plotLeft) / float64(len(categories))
	across := func(i float64) float64 { return plotLeft + each*(i+0.5) }
	stride := int(math.Ceil(float64(len(categories)) / mostLabels))
	for i := 0; i < len(categories); i += stride {
		c.text(across(float64(i)), plotBottom+16, "middle", shorten(categories[i], int(each*float64(stride)/charWidth)))
	}
	c.rule(plotLeft, plotBottom, plotRight, plotBottom, axisColor)
	c.text((plotLeft+plotRight)/2, plotBottom+34, "middle", x)
	for i, s := range series {
		color := c.line(i, s, across, up)
		for _, p := range s.Points {
			c.Dots = append(c.Dots, dot{across(p.X), up.at(p.Y), color, s.Name + " " + categories[int(p.X)] + ": " + up.spell(p.Y)})
		}
	}
	return c
}
