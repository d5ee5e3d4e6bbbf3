package hcleval

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/rdmactl/rdmactl/internal/quantity"
)

// csvDecode reads a file's text as spreadsheets save it. Any other text means exactly
// what it does in Terraform, spaces and all.
func (d *dataFiles) csvDecode(args []cty.Value) (cty.Value, error) {
	if !d.isTextOfAFile(args[0]) {
		return stdlib.CSVDecode(args[0])
	}
	rows, err := readCSV(args[0].AsString())
	if err != nil {
		return cty.NilVal, err
	}
	if len(rows) == 0 {
		return cty.NilVal, errors.New("the table is empty: it has no header line")
	}
	return tableValue(rows[0], rows[1:])
}

func (d *dataFiles) isTextOfAFile(v cty.Value) bool {
	for _, text := range d.texts {
		if cty.NormalizeString(text) == v.AsString() {
			return true
		}
	}
	return false
}

type csvRow struct {
	line  int
	cells []string
}

var (
	lineEnds      = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	separatorLine = regexp.MustCompile(`^sep=(.)\n`) // Excel's
	quotedCell    = regexp.MustCompile(`"[^"]*"`)
)

// separatorOf is a comma, unless the header has none and has a semicolon or a tab.
func separatorOf(text string) rune {
	header, _, _ := strings.Cut(strings.TrimSpace(quotedCell.ReplaceAllString(text, "x")), "\n")
	for _, separator := range ",;\t" {
		if strings.ContainsRune(header, separator) {
			return separator
		}
	}
	return ','
}

// readCSV gives the rows that hold anything, without the spaces around cells that are not in quotes.
func readCSV(text string) (rows []csvRow, err error) {
	text = lineEnds.Replace(strings.TrimPrefix(text, "\ufeff"))
	separator := separatorOf(text)
	if match := separatorLine.FindStringSubmatch(text); match != nil {
		separator, text = []rune(match[1])[0], text[len(match[0])-1:] // the lines keep their numbers
	}
	lines := strings.Split(text, "\n")
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, fmt.Errorf("CSV %w", err)
		}
		for i := range cells {
			if line, column := reader.FieldPos(i); !strings.HasPrefix(lines[line-1][column-1:], `"`) {
				cells[i] = strings.TrimSpace(cells[i])
			}
		}
		if slices.ContainsFunc(cells, func(cell string) bool { return cell != "" }) {
			line, _ := reader.FieldPos(0)
			rows = append(rows, csvRow{line, cells})
		}
	}
}

const headerAdvice = "The first row must name the columns: remove any title, note or code fence above it"

// tableValue is a list with an object for each row.
func tableValue(header csvRow, rows []csvRow) (cty.Value, error) {
	for _, row := range rows {
		if len(row.cells) == len(header.cells) {
			continue
		}
		advice := "Give each row a cell for each column, and put quotes around a cell that holds the separator"
		if row.line == rows[0].line && len(row.cells) > len(header.cells) || len(header.cells) == 1 {
			advice = headerAdvice + ". " + advice
		}
		return cty.NilVal, fmt.Errorf("the header on line %d has %s, and line %d (%q) has %d. %s",
			header.line, quantity.FormatCount(len(header.cells), "cell"), row.line, Shorten(strings.Join(row.cells, ","), 40), len(row.cells), advice)
	}
	columns, types := map[string]int{}, map[string]cty.Type{}
	for i, name := range header.cells {
		name = cty.NormalizeString(name)
		if name == "" && !slices.ContainsFunc(rows, func(row csvRow) bool { return row.cells[i] != "" }) {
			continue // a spreadsheet saves the columns that were only formatted
		}
		if earlier, taken := columns[name]; taken && name == "" {
			return cty.NilVal, fmt.Errorf("the columns %d and %d have no name on line %d. %s", earlier+1, i+1, header.line, headerAdvice)
		} else if taken {
			return cty.NilVal, fmt.Errorf("the columns %d and %d are both named %q on line %d. %s", earlier+1, i+1, name, header.line, headerAdvice)
		}
		columns[name], types[name] = i, cty.String
	}
	if len(rows) == 0 {
		return cty.ListValEmpty(cty.Object(types)), nil
	}
	objects := make([]cty.Value, len(rows))
	for i, row := range rows {
		members := make(map[string]cty.Value, len(columns))
		for name, column := range columns {
			members[name] = cty.StringVal(row.cells[column])
		}
		objects[i] = cty.ObjectVal(members)
	}
	return cty.ListVal(objects), nil
}
