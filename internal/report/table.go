package report

import (
	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/rdmactl/rdmactl/internal/termtext"
)

// textTable is a table for a terminal. It escapes its cells before it measures them.
type textTable struct{ writer table.Writer }

func newTable(headers ...any) textTable {
	t := table.NewWriter()
	t.SetStyle(table.StyleLight)
	t.Style().Format.Header = text.FormatDefault
	t.AppendHeader(headers)
	return textTable{t}
}

// add takes cells that are strings, or else styled.
func (t textTable) add(cells ...any) {
	var row table.Row
	for _, cell := range cells {
		if s, plain := cell.(string); plain {
			cell = termtext.Escape(s)
		}
		row = append(row, cell)
	}
	t.writer.AppendRow(row)
}

// alignRight aligns the columns from first to last, counted from 1.
func (t textTable) alignRight(first, last int) {
	var columns []table.ColumnConfig
	for n := first; n <= last; n++ {
		columns = append(columns, table.ColumnConfig{Number: n, Align: text.AlignRight, AlignHeader: text.AlignRight})
	}
	t.writer.SetColumnConfigs(columns)
}

func (p Printer) table(t textTable) { p.print(styled(t.writer.Render() + "\n")) }
