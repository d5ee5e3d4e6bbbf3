package chart

import (
	"fmt"
	"math"
	"slices"
)

const longestName = 26

// Row is a name with a value for each of a chart's parts.
type Row struct {
	Name   string
	Values []float64
}

// Bars draws a bar for each part of each row, with its value beside it.
func Bars(title string, q Quantity, parts []string, rows []Row, spell func(float64) string) *Chart {
	const bar, gap, valueRoom = 14, 10, 64
	var names []string
	var largest float64
	for _, row := range rows {
		names, largest = append(names, row.Name), max(largest, slices.Max(row.Values))
	}
	each := float64(bar*len(parts) + gap)
	bottom := each * float64(len(rows))
	c := &Chart{Title: title, Width: width, Height: bottom + 42}
	across := newScale(q, largest, room(names)+14, width-valueRoom)
	c.bottomAxis(across, 0, bottom)
	for i, part := range parts {
		c.Legend = append(c.Legend, key{palette[i%len(palette)], part})
	}
	for i, row := range rows {
		top := each*float64(i) + gap/2
		c.text(across.from-6, top+(each-gap)/2+4, "end", shorten(row.Name, longestName))
		for j, value := range row.Values {
			y := top + float64(j*bar)
			c.Boxes = append(c.Boxes, box{across.from, y, across.at(value) - across.from, bar - 1, c.Legend[j].Color, row.Name + " " + parts[j]})
			c.text(across.at(value)+4, y+11, "start", spell(value))
		}
	}
	return c
}

// Cell is the value from one name to another, each given by its index.
type Cell struct {
	From, To int
	Value    float64
}

// HeatMap draws a row for each sender and a column for each receiver.
func HeatMap(title string, q Quantity, senders, receivers []string, cells []Cell) *Chart {
	const lineHeight, keySteps, keyWidth = 13.0, 30, 300.0
	n := float64(max(len(senders), len(receivers)))
	size := min(34, math.Max(832/n, 3))
	if n <= 20 {
		size = min(34, math.Floor(340/n))
	}
	left, top := room(senders)+30, room(receivers)+28
	right, bottom := left+size*float64(len(receivers)), top+size*float64(len(senders))
	c := &Chart{Title: title, Width: max(width, right+10), Height: bottom + 70, Wide: right+10 > width}
	stride := int(math.Ceil(lineHeight / size))
	for i := 0; i < len(senders); i += stride {
		c.text(left-5, top+size*(float64(i)+0.5)+4, "end", shorten(senders[i], longestName))
	}
	for i := 0; i < len(receivers); i += stride {
		c.upright(left+size*(float64(i)+0.5)+4, top-5, "start", shorten(receivers[i], longestName))
	}
	c.upright(13, (top+bottom)/2, "middle", "from")
	c.text((left+right)/2, 13, "middle", "to")

	var largest float64
	for _, cell := range cells {
		largest = max(largest, cell.Value)
	}
	shades := newScale(q, largest, left, left+keyWidth)
	for _, cell := range cells {
		c.Boxes = append(c.Boxes, box{
			left + size*float64(cell.To), top + size*float64(cell.From), size - 1, size - 1, shade(cell.Value / shades.top),
			senders[cell.From] + " → " + receivers[cell.To] + ": " + shades.spell(cell.Value),
		})
	}
	for i := range keySteps {
		c.Boxes = append(c.Boxes, box{X: left + keyWidth/keySteps*float64(i), Y: bottom + 16, W: keyWidth / keySteps, H: 12, Fill: shade((float64(i) + 0.5) / keySteps)})
	}
	c.bottomAxis(shades, bottom+28, bottom+28)
	return c
}

// shade goes from pale yellow through teal to dark blue, so it darkens steadily.
func shade(share float64) string {
	stops := [][3]float64{{255, 237, 160}, {65, 182, 196}, {20, 40, 120}}
	at := min(max(share, 0), 0.999) * float64(len(stops)-1)
	from, to, mix := stops[int(at)], stops[int(at)+1], at-math.Floor(at)
	channel := func(i int) int { return int(from[i] + mix*(to[i]-from[i])) }
	return fmt.Sprintf("#%02x%02x%02x", channel(0), channel(1), channel(2))
}
