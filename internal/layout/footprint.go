package layout

// A footprint is a quick outline of scattered memory, which holds all its bytes.
type footprint struct {
	low, high int // all lie from low up to high
	// If period is not 0, all lie within width of first + i*period, for some i.
	first, width, period int
}

// footprint outlines d, whose base is at the given offset.
func (d Data) footprint(at int) footprint {
	p := d.plan
	if p == nil {
		return footprint{low: at, high: at + d.size}
	}
	instances := (d.offset + d.size + p.Size - 1) / p.Size
	low, high, _ := p.Span(instances) // which was checked when d was made
	f := footprint{low: at + low - p.strip.At, high: at + high - p.strip.At, first: at}
	if instances > 1 {
		f.period = gcd(0, p.Extent)
	}
	for s := p.strip; ; s = s.inner.strips[0] {
		if s.Count > 1 {
			f.period = gcd(f.period, s.Stride)
		}
		if f.width = s.Width; s.inner == nil {
			return f
		}
		if len(s.inner.strips) > 1 {
			return footprint{low: f.low, high: f.high}
		}
	}
}

func (f footprint) meets(g footprint) bool {
	if f.high <= g.low || g.high <= f.low {
		return false
	}
	if f.period == 0 || g.period == 0 {
		return true
	}
	period := gcd(f.period, g.period)
	gap := ((g.first-f.first)%period + period) % period
	return gap < f.width || gap+g.width > period
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return max(a, -a)
}
