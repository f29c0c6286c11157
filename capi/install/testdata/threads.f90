! Threads that come and go must not each leave the datatypes of their sections behind.
module work
  use mpi_f08
  use, intrinsic :: iso_c_binding
  implicit none
  interface
    integer(c_int) function pthread_create(thread, attributes, start, argument) bind(c)
      import
      integer(c_intptr_t) :: thread
      type(c_ptr), value :: attributes, argument
      type(c_funptr), value :: start
    end
    integer(c_int) function pthread_join(thread, result) bind(c)
      import
      integer(c_intptr_t), value :: thread
      type(c_ptr), value :: result
    end
  end interface
contains
  type(c_ptr) function send_section(argument) bind(c)
    type(c_ptr), value :: argument
    integer, asynchronous :: a(6)
    type(MPI_Request) :: request
    a = 0
    call MPI_Isend(a(::2), 3, MPI_INTEGER, MPI_PROC_NULL, 0, MPI_COMM_SELF, request)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    send_section = argument
  end
end

program threads
  use work
  implicit none
  integer, parameter :: n = 40
  integer(c_intptr_t) :: thread
  type(MPI_Datatype) :: before, after
  integer :: provided, rank, i

  call MPI_Init_thread(MPI_THREAD_SERIALIZED, provided)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Type_dup(MPI_INTEGER, before)
  do i = 1, n
    call expect(pthread_create(thread, c_null_ptr, c_funloc(send_section), c_null_ptr) == 0, 'a new thread')
    call expect(pthread_join(thread, c_null_ptr) == 0, 'the end of a thread')
  end do
  call MPI_Type_dup(MPI_INTEGER, after)
  call expect(after%MPI_VAL - before%MPI_VAL < n, 'fewer handles than threads')
  call MPI_Finalize()
  if (rank == 0) print '(a)', 'ok'
end
