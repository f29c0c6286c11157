! Shares handles, attributes and their callbacks with mixed.c.
program mixed
  use mpi
  implicit none
  integer, parameter :: address = MPI_ADDRESS_KIND
  integer :: rank, c_key, key, copy, e
  integer(address) :: value
  logical :: found
  call MPI_Init(e)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)

  call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, key, 0_address, e)
  call MPI_Comm_set_attr(MPI_COMM_SELF, key, -2_address**40, e)
  call MPI_Comm_dup(MPI_COMM_SELF, copy, e)
  call read_integer(copy, key, value)
  call expect(value == -2_address**40, 'an integer in C')

  call set_pointer(MPI_COMM_SELF, key, 1234_address)
  call MPI_Comm_get_attr(MPI_COMM_SELF, key, value, found, e)
  call expect(found .and. value == 1234, 'a pointer in Fortran')

  call make_key(c_key)
  call MPI_Attr_put(MPI_COMM_SELF, c_key, -8, e)
  call MPI_Comm_dup(MPI_COMM_SELF, copy, e)
  call MPI_Comm_get_attr(copy, c_key, value, found, e)
  call expect(found .and. value == -8, 'an integer that C has copied')

  call MPI_Finalize(e)
  if (rank == 0) print '(a)', 'ok'
end
