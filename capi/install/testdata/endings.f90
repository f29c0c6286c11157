! Ends badly, in the way that its argument names.
program endings
  use mpi_f08
  use, intrinsic :: iso_c_binding
  implicit none
  character(len=20) :: how, words
  integer :: rank, unit, x
  integer, pointer, volatile :: nowhere => null()
  real, volatile :: zero = 0
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call get_command_argument(1, how)
  if (rank == 0) then
    open(newunit=unit, file='log')
    write(words, '(a)') 'last words'
    write(unit, '(a)') trim(words)
    select case (how)
    case ('abort')
      call MPI_Abort(MPI_COMM_WORLD, 7)
    case ('abort-in-print')
      print *, aborting()
    case ('error')
      call MPI_Send(x, 1, MPI_INTEGER, 99, 0, MPI_COMM_WORLD)
    case ('crash')
      nowhere = 1 ! crash
    case ('bad-buffer')
      call c_f_pointer(transfer(8192_c_intptr_t, c_null_ptr), nowhere)
      call MPI_Send(nowhere, 1, MPI_INTEGER, 1, 0, MPI_COMM_WORLD)
    case ('divide')
      zero = 1 / zero ! divide
    end select
  end if
  call MPI_Recv(x, 1, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE) ! deadlock
contains
  integer function aborting()
    call MPI_Abort(MPI_COMM_WORLD, 7)
    aborting = 0
  end
end
