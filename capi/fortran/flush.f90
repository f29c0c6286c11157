! Writes what Fortran holds for the file with this descriptor, or for a negative one, for all
! numbered units. The file is the only safe way to find a unit that NEWUNIT= has opened.
! The C library calls this before it ends a job.
subroutine flush_file(descriptor) bind(c, name='parley_fortran_flush')
  use, intrinsic :: iso_c_binding, only: c_int
  implicit none
  integer(c_int), value :: descriptor
  character(len=32) :: path
  integer :: unit, status
  if (descriptor < 0) then
    call flush()
    return
  end if
  write(path, '(a, i0)') '/proc/self/fd/', descriptor
  inquire(file=path, number=unit, iostat=status)
  if (status == 0 .and. unit < -1) flush(unit, iostat=status)
end
