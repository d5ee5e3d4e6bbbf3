// Package chart draws small charts as inline SVG, with no script and no font.
package chart

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"math"
	"strings"
)

// Chart is a drawing with its caption. The template does all the escaping.
type Chart struct {
	Title, Note   string
	Wide          bool
	Width, Height float64
	Boxes         []box
	Paths         []path
	Dots          []dot
	Labels        []label
	Legend        []key
}

type box struct {
	X, Y, W, H float64
	Fill, Tip  string
}

type path struct {
	Points, Stroke string
	Width          float64
	Dashes, Tip    string
}

type dot struct {
	X, Y      float64
	Fill, Tip string
}

type label struct {
	X, Y         float64
	Text, Anchor string
	Upright      bool // turned to read from the bottom up
}

type key struct{ Color, Name string }

const (
	width     = 540
	charWidth = 6.8 // a generous mean, at the labels' size
	gridColor = "#e3e6ea"
	axisColor = "#6b7480"
)

// The Okabe-Ito colours, which stay apart under colour blindness.
var palette = []string{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#333333", "#999933"}

//go:embed chart.html
var source string

var markup = template.Must(template.New("chart").Funcs(template.FuncMap{"n": number}).Parse(source))

func number(f float64) string { return strings.TrimSuffix(fmt.Sprintf("%.1f", f), ".0") }

// HTML is the chart as a figure element.
func (c *Chart) HTML() (template.HTML, error) {
	var out strings.Builder
	err := markup.Execute(&out, c)
	return template.HTML(out.String()), err
}

func (c *Chart) rule(x1, y1, x2, y2 float64, color string) {
	c.Paths = append(c.Paths, path{Points: coordinates(x1, y1) + coordinates(x2, y2), Stroke: color, Width: 1})
}

func coordinates(x, y float64) string { return number(x) + "," + number(y) + " " }

func (c *Chart) text(x, y float64, anchor, text string) {
	c.Labels = append(c.Labels, label{X: x, Y: y, Anchor: anchor, Text: text})
}

func (c *Chart) upright(x, y float64, anchor, text string) {
	c.Labels = append(c.Labels, label{X: x, Y: y, Anchor: anchor, Text: text, Upright: true})
}

// shorten keeps both ends of a name, since names tend to differ at the end.
func shorten(s string, most int) string {
	r := []rune(s)
	if most = max(most, 5); len(r) <= most {
		return s
	}
	return string(r[:most/2]) + "…" + string(r[len(r)-(most-1)/2:])
}

// room is the width that the longest of some names needs.
func room(names []string) (w float64) {
	for _, name := range names {
		w = max(w, charWidth*float64(min(len([]rune(name)), longestName)))
	}
	return w
}

// Quantity is what an axis measures.
type Quantity struct {
	Name string
	// Units are each a thousand times the one before, and values are in the first.
	Units []string
	Whole bool // it has no fractions
}

// scale maps values from 0 to top onto a stretch of the canvas.
type scale struct {
	top, step, perUnit float64
	unit, title        string
	from, to           float64
}

func newScale(q Quantity, largest, from, to float64) scale {
	const ticks = 5
	largest = cmp.Or(max(largest, 0), 1)
	s := scale{perUnit: 1, unit: q.Units[0], from: from, to: to}
	for _, unit := range q.Units[1:] {
		if largest >= 1000*s.perUnit {
			s.perUnit, s.unit = 1000*s.perUnit, unit
		}
	}
	decade := math.Pow(10, math.Floor(math.Log10(largest/ticks)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if s.step = factor * decade; largest/s.step <= ticks+1 {
			break
		}
	}
	if q.Whole {
		s.step = max(s.step, 1)
	}
	s.top, s.title = s.step*math.Ceil(largest/s.step), fmt.Sprintf("%s (%s)", q.Name, s.unit)
	return s
}

func (s scale) at(value float64) float64 { return s.from + (s.to-s.from)*min(max(value/s.top, 0), 1) }

func (s scale) spell(value float64) string { return fmt.Sprintf("%.4g %s", value/s.perUnit, s.unit) }

func (s scale) ticks(yield func(at float64, text string) bool) {
	for i := 0.0; i <= math.Round(s.top/s.step); i++ {
		if !yield(s.at(i*s.step), fmt.Sprintf("%.6g", i*s.step/s.perUnit)) {
			return
		}
	}
}

// bottomAxis draws a scale under a plot that reaches from top to bottom.
func (c *Chart) bottomAxis(s scale, top, bottom float64) {
	for x, text := range s.ticks {
		c.rule(x, top, x, bottom, gridColor)
		c.text(x, bottom+16, "middle", text)
	}
	c.rule(s.from, bottom, s.to, bottom, axisColor)
	c.text((s.from+s.to)/2, bottom+34, "middle", s.title)
}
