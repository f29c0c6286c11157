package mpi

// ReadAt reads buf from an offset in the file's view.
func ReadAt[T any](f *File, offset int, buf []T) (Status, error) { return f.ReadAt(offset, Slice(buf)) }

// WriteAt writes buf at an offset in the file's view.
func WriteAt[T any](f *File, offset int, buf []T) (Status, error) {
	return f.WriteAt(offset, Slice(buf))
}

// ReadAtAll is a [ReadAt] that all ranks make together. Some may read nothing.
func ReadAtAll[T any](f *File, offset int, buf []T) (Status, error) {
	return f.ReadAtAll(offset, Slice(buf))
}

// WriteAtAll is a [WriteAt] that all ranks make together. Some may write nothing.
func WriteAtAll[T any](f *File, offset int, buf []T) (Status, error) {
	return f.WriteAtAll(offset, Slice(buf))
}

// ReadAt is [ReadAt] for a Buffer.
func (f *File) ReadAt(offset int, buf Buffer) (Status, error) {
	return f.access("ReadAt", fileReads, offset, buf)
}

// WriteAt is [WriteAt] for a Buffer.
func (f *File) WriteAt(offset int, buf Buffer) (Status, error) {
	return f.access("WriteAt", fileWrites, offset, buf)
}

// ReadAtAll is [ReadAtAll] for a Buffer.
func (f *File) ReadAtAll(offset int, buf Buffer) (Status, error) {
	return f.access("ReadAtAll", fileReads|fileAll, offset, buf)
}

// WriteAtAll is [WriteAtAll] for a Buffer.
func (f *File) WriteAtAll(offset int, buf Buffer) (Status, error) {
	return f.access("WriteAtAll", fileWrites|fileAll, offset, buf)
}

// Read reads buf at the rank's own pointer.
func (f *File) Read(buf Buffer) (Status, error) {
	return f.access("Read", fileReads|fileAtOwn, 0, buf)
}

// Write writes buf at the rank's own pointer.
func (f *File) Write(buf Buffer) (Status, error) {
	return f.access("Write", fileWrites|fileAtOwn, 0, buf)
}

// ReadAll is a [File.Read] that all ranks make together.
func (f *File) ReadAll(buf Buffer) (Status, error) {
	return f.access("ReadAll", fileReads|fileAtOwn|fileAll, 0, buf)
}

// WriteAll is a [File.Write] that all ranks make together.
func (f *File) WriteAll(buf Buffer) (Status, error) {
	return f.access("WriteAll", fileWrites|fileAtOwn|fileAll, 0, buf)
}

// ReadShared reads buf at the shared pointer. All ranks must have the same view.
func (f *File) ReadShared(buf Buffer) (Status, error) {
	return f.access("ReadShared", fileReads|fileAtShared, 0, buf)
}

// WriteShared writes buf at the shared pointer. All ranks must have the same view.
func (f *File) WriteShared(buf Buffer) (Status, error) {
	return f.access("WriteShared", fileWrites|fileAtShared, 0, buf)
}

// ReadOrdered is a [File.ReadShared] that all ranks make together, as if in rank order.
func (f *File) ReadOrdered(buf Buffer) (Status, error) {
	return f.access("ReadOrdered", fileReads|fileAtShared|fileAll, 0, buf)
}

// WriteOrdered is a [File.WriteShared] that all ranks make together, as if in rank order.
func (f *File) WriteOrdered(buf Buffer) (Status, error) {
	return f.access("WriteOrdered", fileWrites|fileAtShared|fileAll, 0, buf)
}

// IreadAt starts a [File.ReadAt]. As with all that start an access, buf must be
// left alone until the request has completed.
func (f *File) IreadAt(offset int, buf Buffer) Request {
	return f.startAccess("IreadAt", fileReads, offset, buf)
}

// IwriteAt starts a [File.WriteAt].
func (f *File) IwriteAt(offset int, buf Buffer) Request {
	return f.startAccess("IwriteAt", fileWrites, offset, buf)
}

// IreadAtAll starts a [File.ReadAtAll].
func (f *File) IreadAtAll(offset int, buf Buffer) Request {
	return f.startAccess("IreadAtAll", fileReads|fileAll, offset, buf)
}

// IwriteAtAll starts a [File.WriteAtAll].
func (f *File) IwriteAtAll(offset int, buf Buffer) Request {
	return f.startAccess("IwriteAtAll", fileWrites|fileAll, offset, buf)
}

// Iread starts a [File.Read].
func (f *File) Iread(buf Buffer) Request {
	return f.startAccess("Iread", fileReads|fileAtOwn, 0, buf)
}

// Iwrite starts a [File.Write].
func (f *File) Iwrite(buf Buffer) Request {
	return f.startAccess("Iwrite", fileWrites|fileAtOwn, 0, buf)
}

// IreadAll starts a [File.ReadAll].
func (f *File) IreadAll(buf Buffer) Request {
	return f.startAccess("IreadAll", fileReads|fileAtOwn|fileAll, 0, buf)
}

// IwriteAll starts a [File.WriteAll].
func (f *File) IwriteAll(buf Buffer) Request {
	return f.startAccess("IwriteAll", fileWrites|fileAtOwn|fileAll, 0, buf)
}

// IreadShared starts a [File.ReadShared].
func (f *File) IreadShared(buf Buffer) Request {
	return f.startAccess("IreadShared", fileReads|fileAtShared, 0, buf)
}

// IwriteShared starts a [File.WriteShared].
func (f *File) IwriteShared(buf Buffer) Request {
	return f.startAccess("IwriteShared", fileWrites|fileAtShared, 0, buf)
}
