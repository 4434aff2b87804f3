package page

import (
	"bytes"
	"flag"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"maps"
	"os"
	"slices"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the README's screenshot")

// writeScreenshot puts the page on a desktop beside its diff on a phone, in the dark.
func writeScreenshot(t *testing.T, b *browser) {
	const desktop, gap, phone, height = 1120, 24, 390, 844
	both := image.NewNRGBA(image.Rect(0, 0, desktop+gap+phone, height))
	add := func(left int) {
		shot, err := png.Decode(bytes.NewReader(b.screenshot()))
		must(t, err)
		draw.Draw(both, shot.Bounds().Add(image.Pt(left, 0)), shot, image.Point{}, draw.Src)
	}
	b.resize(desktop, height, "light")
	add(0)
	b.resize(phone, height, "dark")
	b.await(`document.querySelector(".step").scrollIntoView(), true`)
	add(desktop + gap)
	var encoded bytes.Buffer
	must(t, (&png.Encoder{CompressionLevel: png.BestCompression}).Encode(&encoded, withFewColours(both)))
	must(t, os.WriteFile("../../docs/approval-page.png", encoded.Bytes(), 0o644))
}

// withFewColours makes the file small. It keeps the commonest colours that differ enough to be seen.
func withFewColours(full *image.NRGBA) image.Image {
	uses := map[color.NRGBA]int{}
	for y := range full.Rect.Dy() {
		for x := range full.Rect.Dx() {
			uses[full.NRGBAAt(x, y)]++
		}
	}
	var palette color.Palette
	taken := map[color.NRGBA]bool{}
	for _, c := range slices.SortedFunc(maps.Keys(uses), func(a, b color.NRGBA) int { return uses[b] - uses[a] }) {
		rough := color.NRGBA{c.R / 16, c.G / 16, c.B / 16, c.A}
		if isSurface := uses[c] > 2000; len(palette) < 256 && (isSurface || !taken[rough]) {
			palette, taken[rough] = append(palette, c), true
		}
	}
	small := image.NewPaletted(full.Rect, palette)
	draw.Draw(small, full.Rect, full, image.Point{}, draw.Src)
	return small
}
