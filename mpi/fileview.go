package mpi

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/parley-mpi/parley/internal/fileio"
	"github.com/parley-mpi/parley/internal/layout"
)

// A Representation is the form that values have in a file.
type Representation int

// The representations.
const (
	Native     Representation = iota // as in memory
	External32                       // as [PackExternal] makes them
)

// DisplacementCurrent starts the view of a file with ModeSequential where the
// shared pointer is.
const DisplacementCurrent = Undefined - 1

// A fileView is immutable, so that an access keeps the one that it began under.
type fileView struct {
	fileio.View
	elem            *layout.Type // of etype
	unit            int          // the size of etype in the file
	etype, filetype Layout
	representation  Representation
	gapped          bool // some rank's view is not solid, so collective accesses may have pieces to merge
}

func newFileView(disp int, etype, filetype Layout, representation Representation) (*fileView, error) {
	if representation != Native && representation != External32 {
		return nil, fmt.Errorf("%w: %d is no Representation", ErrArg, representation)
	}
	unit, err := etype.inBytes()
	plan, tile, open := unit, filetype, layout.TypeFor[byte]()
	switch {
	case err != nil || filetype == Layout{}:
		tile = etype
	case unit.Elem.Partial && filetype.layout.Open():
		err = fmt.Errorf("%v must be built on the etype, which mixes types", filetype)
	case unit.Elem.Partial:
		plan, err = filetype.inBytes()
	default:
		open = unit.Elem
		plan, err = filetype.layout.Compile(open)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrType, err)
	case unit.Size == 0 || plan.Size%unit.Size != 0 || plan.Size > 0 && !unit.Elem.MayHold(plan.Elem):
		return nil, fmt.Errorf("%w: the filetype, %v, does not consist of the etype, %v", ErrType, filetype, etype)
	}
	v := &fileView{
		View: fileio.View{Disp: disp, Plan: plan}, elem: unit.Elem, unit: unit.Size,
		etype: etype, filetype: filetype, representation: representation,
	}
	if representation == External32 {
		v.unit = unit.Elem.ExternalSize(unit.Size)
		if v.Plan, err = tile.layout.External(open).Compile(open); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrType, err)
		}
	}
	if v.Plan.TrueLB < 0 {
		return nil, fmt.Errorf("%w: the filetype, %v, starts %d bytes before the view", ErrType, filetype, -v.Plan.TrueLB)
	}
	return v, checkOffset("displacement", disp)
}

// solid reports whether every access is one piece of the file.
func (v *fileView) solid() bool { return v.Plan.Size == 0 || v.Plan.Dense(v.Plan.Size+1) }

// bytes returns the position in the view of an offset in etypes.
func (v *fileView) bytes(offset int) (int, error) {
	if offset < 0 || offset > layout.MaxBytes/v.unit {
		return 0, fmt.Errorf("%w: the offset %d is negative or too large", ErrArg, offset)
	}
	return offset * v.unit, nil
}

// byteOffset returns where an offset in etypes lies in the file.
func (v *fileView) byteOffset(offset int) (int, error) {
	position, err := v.bytes(offset)
	switch {
	case err != nil || v.Plan.Size == 0:
		return v.Disp, err
	case !v.Reaches(position + 1):
		return 0, fmt.Errorf("%w: the view does not reach the offset %d", ErrArg, offset)
	}
	return v.Offset(position), nil
}

// SetView has the rank see only what instances of filetype select, laid end to
// end from disp bytes into the file. Offsets then count instances of etype, of
// which filetype and the buffers of accesses must consist. Both pointers move
// to 0. It is collective, and only disp and filetype may differ among the ranks.
//
// The zero etype is a byte, which stands for any type, and the zero filetype is
// etype. A filetype that leaves its elements open has those of etype. Unless the
// file is only read, a filetype must select its bytes in ascending order.
func (f *File) SetView(disp int, etype, filetype Layout, representation Representation) error {
	return f.together("SetView", func() (err error) {
		if f.mode&ModeSequential != 0 {
			disp, err = f.currentDisplacement(disp)
		}
		view, invalid := newFileView(disp, etype, filetype, representation)
		size := 0
		if err = cmp.Or(err, invalid); err == nil {
			if size = view.unit; f.mode&ModeReadOnly == 0 && !view.Plan.Ascends(view.Plan.Size) {
				err = fmt.Errorf("%w: the filetype, %v, does not ascend", ErrType, filetype)
			}
		}
		if err := f.peers.agreeOn("etype of size", size, err); err != nil {
			return err
		}
		if err := f.peers.agreeOn("representation", int(representation), nil); err != nil {
			return err
		}
		if f.peers.rank == 0 {
			err = f.shared.set(0)
		}
		err = f.peers.vote(int(bit(!view.solid())), err)
		view.gapped = slices.ContainsFunc(f.peers.votes, func(v fileVote) bool { return v.value != 0 })
		f.mu.Lock()
		f.view, f.position = view, 0
		f.mu.Unlock()
		return err
	})
}

func (f *File) currentDisplacement(disp int) (int, error) {
	var err error
	if disp != DisplacementCurrent {
		err = fmt.Errorf("%w: the view of a file with ModeSequential starts at DisplacementCurrent", ErrArg)
	}
	if err := f.peers.agree(err); err != nil {
		return 0, err
	}
	offset, err := f.shared.add(0)
	if err != nil {
		return 0, err
	}
	return f.view.byteOffset(offset)
}

// View returns the arguments of the last [File.SetView].
func (f *File) View() (disp int, etype, filetype Layout, representation Representation) {
	v, _, err := f.state()
	if err != nil {
		return 0, Layout{}, Layout{}, Native
	}
	return v.Disp, v.etype, v.filetype, v.representation
}

// TypeExtent returns the extent that l has in the file. With [External32] a Go struct
// has no padding there, and a [Long] has four bytes. Displacements that count extents
// shrink with them, and those in bytes do not.
func (f *File) TypeExtent(l Layout) (int, error) {
	v, _, err := f.state()
	if err != nil {
		return 0, f.failed("TypeExtent", err)
	}
	plan, err := l.inBytes()
	if err == nil && v.representation == External32 {
		plan, err = Layout{l.layout.External(layout.TypeFor[byte]())}.inBytes()
	}
	if err != nil {
		return 0, f.failed("TypeExtent", fmt.Errorf("%w: %w", ErrType, err))
	}
	return plan.Extent, nil
}

// state returns the view, and the offset of the rank's own pointer.
func (f *File) state() (*fileView, int, error) {
	if err := f.lock(); err != nil {
		return nil, 0, err
	}
	defer f.mu.Unlock()
	return f.view, f.position, nil
}

// ByteOffset returns how many bytes into the file an offset of the view lies.
func (f *File) ByteOffset(offset int) (int, error) {
	v, _, err := f.state()
	if err == nil {
		offset, err = v.byteOffset(offset)
	}
	return offset, f.failed("ByteOffset", err)
}

// Position returns the offset of the rank's own pointer.
func (f *File) Position() (int, error) {
	_, position, err := f.state()
	if err == nil {
		err = f.allowsSeeking()
	}
	return position, f.failed("Position", err)
}

// Seek moves the rank's own pointer. Whence is [io.SeekStart], [io.SeekCurrent]
// or [io.SeekEnd], which is the first offset that lies past the end of the file.
func (f *File) Seek(offset, whence int) error {
	err := f.lock()
	if err == nil {
		if offset, err = f.resolve(f.view, f.position, offset, whence); err == nil {
			f.position = offset
		}
		f.mu.Unlock()
	}
	return f.failed("Seek", err)
}

// resolve returns where a seek takes a pointer that is at current.
func (f *File) resolve(v *fileView, current, offset, whence int) (int, error) {
	switch whence {
	case io.SeekStart:
	case io.SeekCurrent:
		offset += current
	case io.SeekEnd:
		size, err := f.io.Size()
		if err != nil {
			return 0, ioError(err)
		}
		offset += (v.Below(size) + v.unit - 1) / v.unit
	default:
		return 0, fmt.Errorf("%w: whence is %d", ErrArg, whence)
	}
	_, err := v.bytes(offset)
	return offset, cmp.Or(f.allowsSeeking(), err)
}
