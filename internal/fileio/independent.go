package fileio

import "github.com/parley-mpi/parley/internal/layout"

// Independent carries out an access alone, and returns the number of bytes that
// it moved. A read stops at the end of the file.
func (f *File) Independent(a Access) (moved int, err error) {
	if a.Data.Len() == 0 {
		return 0, nil
	}
	solid := a.Plan.Dense(a.Position + a.Data.Len())
	if a.Exclusive = a.Exclusive && !solid; a.Write && a.Exclusive {
		f.writing.Lock()
		defer f.writing.Unlock()
	} else if a.Write {
		f.writing.RLock()
		defer f.writing.RUnlock()
	}
	merges := !solid && a.ascends() && (!a.Write || a.Exclusive || f.mappable != nil)
	if !merges && a.Data.Contiguous() {
		return f.piecewise(&a, a.Data.Bytes())
	}

	s := f.scratch()
	defer f.scratches.Put(s)
	for a.Data.Len() > 0 {
		var part Access
		if merges {
			part = a.takeBelow(a.Offset(a.Position) + windowSize)
		} else {
			part = a.take(min(a.Data.Len(), windowSize))
		}
		var n int
		if merges {
			n, err = f.merge(s, &part)
		} else {
			n, err = f.stage(s, &part)
		}
		if moved += n; err != nil || n < part.Data.Len() {
			break
		}
	}
	return moved, err
}

// piecewise makes a system call for each piece. Packed stands for a's data.
func (f *File) piecewise(a *Access, packed []byte) (moved int, err error) {
	for at, width := range a.Plan.Runs(a.Position, len(packed)) {
		n, err := f.transfer(a.Write, packed[moved:][:width], a.Disp+at)
		if moved += n; err != nil || n < width {
			return moved, err
		}
	}
	return moved, nil
}

// stage is piecewise for data that may be scattered, and that fits a window.
func (f *File) stage(s *scratch, a *Access) (int, error) {
	if a.Data.Contiguous() {
		return f.piecewise(a, a.Data.Bytes())
	}
	packed := resize(&s.window, a.Data.Len())
	if a.Write {
		a.Data.Pack(packed)
	}
	n, err := f.piecewise(a, packed)
	if !a.Write {
		a.Data.Unpack(packed[:n])
	}
	return n, err
}

// merge moves an ascending access that fits a window, in the cheapest safe way.
func (f *File) merge(s *scratch, a *Access) (int, error) {
	low, high := a.span()
	pieces, n := 0, a.Data.Len()
	s.stencil.Reset()
	a.eachStrip(low, func(strip layout.Strip) {
		s.stencil.Add(strip)
		pieces += strip.Count
	})
	if !a.Write || a.Exclusive {
		if (pieces-1)*callBytes > high-low {
			return f.sieve(s, a)
		}
	} else if f.worthMapping(pieces, high-low) {
		a.Data.Slice(n-1, 1).Pack(s.last[:])
		if f.storeMapped(low, high, s.last[:], func(window []byte) { layout.Copy(s.stencil.Over(window), a.Data) }) {
			return n, nil
		}
	}
	return f.stage(s, a)
}

// sieve moves all that an access spans. The stencil has its pieces.
func (f *File) sieve(s *scratch, a *Access) (int, error) {
	low, high := a.span()
	window := resize(&s.window, high-low)
	pieces := s.stencil.Over(window)
	if !a.Write {
		n, err := f.transfer(false, window, low)
		n = a.search(a.Position, a.Data.Len(), low+n)
		layout.Copy(a.Data.Slice(0, n), pieces.Slice(0, n))
		return n, err
	}
	if err := f.load(window, low); err != nil {
		return 0, err
	}
	layout.Copy(pieces, a.Data)
	n, err := f.transfer(true, window, low)
	return a.search(a.Position, a.Data.Len(), low+n), err
}
