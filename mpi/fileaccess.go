package mpi

import (
	"cmp"
	"fmt"

	"github.com/parley-mpi/parley/internal/fileio"
	"github.com/parley-mpi/parley/internal/layout"
	"github.com/parley-mpi/parley/internal/record"
)

// A fileManner says which of the standard's accesses a call is.
type fileManner uint8

const (
	fileReads    fileManner = 0
	fileWrites   fileManner = 1 << iota
	fileAtOwn               // at the rank's own pointer
	fileAtShared            // at the shared pointer
	fileAll                 // collective
)

// A fileAccess is a read or write that has begun.
type fileAccess struct {
	file   *File
	call   string
	manner fileManner
	buf    Buffer
	view   *fileView
	atomic bool
	turn   int // of a collective one

	offset, length int   // in etypes
	err            error // in the arguments; a collective access goes on without data
}

func (f *File) access(call string, manner fileManner, offset int, buf Buffer) (_ Status, err error) {
	if f.observed() {
		defer f.comm.observe(call, Undefined, Undefined, buf.memory.Len()).end(&err)
	}
	a, err := f.begin(call, manner, offset, buf)
	if err != nil {
		return Status{}, err
	}
	return a.finish()
}

func (f *File) startAccess(call string, manner fileManner, offset int, buf Buffer) Request {
	if f.observed() {
		defer f.comm.observe(call, Undefined, Undefined, buf.memory.Len()).end(nil)
	}
	a, err := f.begin(call, manner, offset, buf)
	if a.err != nil && manner&fileAll == 0 { // it waits for nobody, and so can be refused at once
		_, err = a.finish()
	}
	if err != nil {
		return f.communicator().finished(err)
	}
	request, keep := f.comm.promise()
	if a.brief() {
		status, err := a.finish()
		keep(status.Count, err)
	} else {
		f.delegate(request, a, keep)
	}
	return request
}

// brief reports whether the access takes less time than handing it to another thread.
func (a *fileAccess) brief() bool {
	const bytes = 32 << 10
	return a.manner&fileAll == 0 && !a.atomic && a.file.io.Local() && a.buf.memory.Len() <= bytes && a.view.solid()
}

// delegate leaves the rest of an access to a new goroutine, unless [File.Assist] is quicker.
func (f *File) delegate(r Request, a fileAccess, keep func(count int, err error)) {
	f.delegated.Store(r, func() {
		status, err := a.finish()
		keep(status.Count, err)
	})
	site := f.comm.site()
	f.comm.member.spawn(func() {
		f.comm.inBackground((*record.Thread).Continue, site, func() { f.claim(r) })
	})
}

// claim finishes a delegated access, unless another goroutine has claimed it.
func (f *File) claim(r Request) {
	if finish, ok := f.delegated.LoadAndDelete(r); ok {
		finish.(func())()
	}
}

// Assist carries out a nonblocking access on the calling goroutine, unless it is under way.
// A goroutine that is locked to its thread so spares its Wait two switches of thread.
func (f *File) Assist(r Request) {
	if f != nil && !f.observed() {
		f.claim(r)
	}
}

// begin does what must happen in the order of the calls: it moves the pointer,
// and takes a turn. Unless it fails, finish must follow.
func (f *File) begin(call string, manner fileManner, offset int, buf Buffer) (fileAccess, error) {
	if err := f.lock(); err != nil {
		return fileAccess{}, f.failed(call, err)
	}
	a := fileAccess{file: f, call: call, manner: manner, buf: buf, view: f.view, atomic: f.atomic, offset: offset}
	if a.length, a.err = a.measure(); manner&fileAtOwn != 0 {
		a.offset = f.position
		f.position += a.length
	}
	if manner&fileAll != 0 {
		a.turn = f.turns.take()
	} else {
		f.pending.Add(1)
	}
	f.mu.Unlock()
	if a.err == nil && manner&(fileAtShared|fileAll) == fileAtShared {
		a.offset, a.err = f.shared.add(a.length)
	}
	return a, nil
}

// measure checks the access, and returns the number of etypes in its buffer.
func (a *fileAccess) measure() (int, error) {
	write := a.manner&fileWrites != 0
	err := cmp.Or(a.file.allows(write), a.buf.check(!write))
	if err == nil && a.manner&fileAtShared == 0 {
		err = a.file.allowsSeeking()
	}
	bytes, elem, v := a.buf.memory.Len(), a.buf.elem, a.view
	if err != nil || bytes == 0 {
		return 0, err
	}
	if v.representation == External32 {
		bytes = elem.ExternalSize(bytes)
	}
	if bytes%v.unit != 0 || !v.elem.MayHold(elem) && !elem.MayHold(v.elem) {
		return 0, fmt.Errorf("%w: %s do not consist of the etype, %v", ErrType, amount(a.buf.memory.Len(), elem), v.etype)
	}
	return bytes / v.unit, nil
}

func (a *fileAccess) finish() (Status, error) {
	f := a.file
	if a.manner&fileAll == 0 {
		defer f.pending.Done()
	} else {
		f.turns.await(a.turn)
		defer f.turns.pass()
		if err := f.check(); err != nil {
			return Status{}, f.failed(a.call, err)
		}
		if f.peers.call = "a read"; a.manner&fileWrites != 0 {
			f.peers.call = "a write"
		}
		if a.manner&fileAtShared != 0 {
			offset, err := f.claimInOrder(a.length)
			a.offset, a.err = offset, cmp.Or(a.err, err)
		}
	}
	x := a.prepare()
	n, err := a.move(x)
	if err = cmp.Or(a.err, err); n == 0 || a.err != nil {
		return Status{}, f.failed(a.call, err)
	}
	elem := a.buf.elem
	if a.view.representation == External32 {
		if n = elem.InternalSize(n); !x.Write {
			a.buf.data().Slice(0, n).UnpackExternal(elem, x.Data.Bytes())
		}
	}
	return Status{Count: n / elem.Size}, f.failed(a.call, err)
}

// prepare returns the access in bytes. If that is not valid, it has no data.
func (a *fileAccess) prepare() fileio.Access {
	const unique = ModeReadWrite | ModeUniqueOpen
	v, f := a.view, a.file
	x := fileio.Access{View: v.View, Write: a.manner&fileWrites != 0}
	x.Exclusive = f.mode&unique == unique && (a.atomic || a.manner&fileAll != 0 || f.peers.Size() == 1)
	position, err := v.bytes(a.offset)
	bytes := a.length * v.unit
	if a.err = cmp.Or(a.err, err); a.err != nil || bytes == 0 || v.Plan.Size == 0 && !x.Write {
		return x
	}
	if !v.Reaches(position + bytes) {
		a.err = fmt.Errorf("%w: the view does not reach the offset %d", ErrArg, a.offset+a.length-1)
		return x
	}
	if x.Position, x.Data = position, a.buf.data(); v.representation == External32 {
		if x.Data = layout.Of(make([]byte, bytes)); x.Write {
			a.buf.data().PackExternal(a.buf.elem, x.Data.Bytes())
		}
	}
	return x
}

// move returns the number of bytes that it has moved.
func (a *fileAccess) move(x fileio.Access) (n int, err error) {
	f, collective := a.file, a.manner&fileAll != 0
	switch {
	case a.atomic:
		err = f.shared.alone(func() (err error) {
			n, err = f.io.Independent(x)
			return err
		})
	case collective && a.view.gapped:
		n, err = f.io.Collective(&f.peers, x)
	default:
		n, err = f.io.Independent(x)
	}
	if err = ioError(err); collective {
		if err = f.peers.agree(err); err != nil {
			n = 0
		}
	}
	return n, err
}
