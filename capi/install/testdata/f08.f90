! What module mpi_f08 adds: typed handles, optional errors, large counts and array sections.
module callbacks
  use mpi_f08
  use, intrinsic :: iso_c_binding
  implicit none
  integer(MPI_ADDRESS_KIND) :: cancelled = 0
contains
  subroutine larger(in, inout, n, datatype)
    type(c_ptr), value :: in, inout
    integer :: n
    type(MPI_Datatype) :: datatype
    integer, pointer :: a(:), b(:)
    call c_f_pointer(in, a, [n])
    call c_f_pointer(inout, b, [n])
    if (datatype == MPI_INTEGER) b = max(a, b)
  end

  subroutine query(state, status, ierror)
    integer(MPI_ADDRESS_KIND) :: state
    type(MPI_Status) :: status
    integer :: ierror
    status%MPI_TAG = int(state)
    ierror = MPI_SUCCESS
  end

  subroutine release(state, ierror)
    integer(MPI_ADDRESS_KIND) :: state
    integer :: ierror
    state = -state
    ierror = MPI_SUCCESS
  end

  subroutine cancel(state, complete, ierror)
    integer(MPI_ADDRESS_KIND) :: state
    logical :: complete
    integer :: ierror
    if (.not. complete) cancelled = state
    ierror = MPI_SUCCESS
  end
end

program with_f08
  use callbacks
  implicit none
  type(MPI_Comm), parameter :: world = MPI_COMM_WORLD, self = MPI_COMM_SELF
  integer :: rank, i

  call MPI_Init()
  call MPI_Comm_rank(world, rank)
  call basics()
  call generalized()
  call blocking_sections()
  call nonblocking_sections()
  call shapes()
  call long_sections()
  call many_shapes()
  call sections_of_no_datatype()
  call refused_sections()
  call MPI_Finalize()
  if (rank == 0) print '(a)', 'ok'

contains

  subroutine basics()
    type(MPI_Status) :: status
    type(MPI_Op) :: op
    type(c_ptr) :: room
    integer(MPI_COUNT_KIND) :: count
    integer :: x(2), old(MPI_STATUS_SIZE), bytes
    call MPI_Sendrecv([4, 5], 2_MPI_COUNT_KIND, MPI_INTEGER, 0, 9, x, 2_MPI_COUNT_KIND, MPI_INTEGER, 0, 9, self, status)
    call MPI_Get_count(status, MPI_INTEGER, count)
    call MPI_Status_f082f(status, old)
    call expect(count == 2 .and. all(x == [4, 5]) .and. old(MPI_TAG) == 9, 'large counts')
    call MPI_Op_create(user_fn=larger, commute=.true., op=op)
    call MPI_Allreduce([rank, -rank], x, 2, MPI_INTEGER, op, world)
    call MPI_Op_free(op)
    call expect(all(x == [2, 0]) .and. op == MPI_OP_NULL .and. world /= self, 'an operation')
    call MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0)
    call MPI_Buffer_detach(room, bytes)
    call expect(c_associated(room, c_loc(MPI_BUFFER_AUTOMATIC)), 'MPI_BUFFER_AUTOMATIC')
  end

  subroutine generalized()
    integer(MPI_ADDRESS_KIND), volatile :: state
    type(MPI_Request) :: request
    type(MPI_Status) :: status
    state = 6
    call MPI_Grequest_start(query, release, cancel, state, request)
    state = 7
    call MPI_Cancel(request)
    call MPI_Grequest_complete(request)
    call MPI_Wait(request, status)
    call expect(cancelled == 6 .and. status%MPI_TAG == 6 .and. state == -6, 'a generalized request')
  end

  subroutine blocking_sections()
    type :: pair
      real(8) :: weight
      integer :: id
    end type
    type(pair), target :: pairs(3)
    integer, pointer :: ids(:)
    integer :: a(4, 3)
    character(len=3) :: words(3)
    a = -1
    call MPI_Allgather(rank, 1, MPI_INTEGER, a(2, 3:1:-1), 1, MPI_INTEGER, world)
    call expect(all(a(2, :) == [2, 1, 0]) .and. count(a == -1) == 9, 'a reversed row')
    call MPI_Allreduce(MPI_IN_PLACE, a(1:2, :), 6, MPI_INTEGER, MPI_SUM, world)
    call expect(all(a(1, :) == -3) .and. all(a(2, :) == [6, 3, 0]) .and. all(a(3:, :) == -1), 'two rows')
    pairs = pair(0.5, -1)
    call MPI_Allgather(rank, 1, MPI_INTEGER, pairs%id, 1, MPI_INTEGER, world)
    call expect(all(pairs%id == [0, 1, 2]) .and. all(pairs%weight == 0.5), 'components')
    ids => pairs%id
    call MPI_Allreduce(MPI_IN_PLACE, ids, 3, MPI_INTEGER, MPI_SUM, world)
    call expect(all(pairs%id == [0, 3, 6]) .and. all(pairs%weight == 0.5), 'a pointer to components')
    words = merge(['one', 'two', 'six'], ['---', '---', '---'], rank == 0)
    call MPI_Bcast(words(::2), 6, MPI_CHARACTER, 0, world)
    if (rank > 0) call expect(all(words == ['one', '---', 'six']), 'strings')
    call MPI_Sendrecv(transpose(reshape([(i, i = 1, 12)], [3, 4])), 12, MPI_INTEGER, 0, 0, &
      a, 12, MPI_INTEGER, 0, 0, self, MPI_STATUS_IGNORE)
    call expect(all(a(:, 1) == [1, 4, 7, 10]), 'an expression')
    call assumed_size(a)
  end

  subroutine assumed_size(a)
    integer :: a(4, *)
    a(:, 3) = rank
    call MPI_Bcast(a, 12, MPI_INTEGER, 1, world)
    call expect(all(a(:, 3) == 1), 'an assumed size')
  end

  ! Every count, so that messages end inside an element, a row and a plane.
  subroutine nonblocking_sections()
    complex, asynchronous :: z(5, 4, 3)
    complex :: wanted(5, 4, 3)
    real :: parts(24)
    type(MPI_Request) :: request
    type(MPI_Status) :: status
    integer :: n, got
    do n = 0, size(parts)
      parts = [(merge(i, 0, i <= n), i = 1, size(parts))]
      z = 0
      wanted = 0
      wanted(5:1:-2, 2:3, ::2) = reshape(cmplx(parts(1::2), parts(2::2)), [3, 2, 2])
      call MPI_Irecv(z(5:1:-2, 2:3, ::2), n, MPI_REAL, 0, 0, self, request)
      call MPI_Send(parts, n, MPI_REAL, 0, 0, self)
      call MPI_Wait(request, status)
      call MPI_Get_count(status, MPI_REAL, got)
      call expect(all(z == wanted) .and. got == n, 'a section that a request fills')
    end do
  end

  ! Sections whose first dimensions have no gaps, or a single index, by copy and by datatype.
  subroutine shapes()
    integer, asynchronous :: a(5, 4, 3)
    integer :: rows, columns, n, m, got(60), wanted(60)
    type(MPI_Request) :: request
    a = reshape([(i, i = 1, size(a))], shape(a))
    do rows = 1, 5
      do columns = 1, 4
        m = 2 * rows * columns
        wanted(:m) = reshape(a(:rows, :columns, 3:1:-2), [m])
        do n = m / 2, m
          got = 0
          call MPI_Isend(a(:rows, :columns, 3:1:-2), n, MPI_INTEGER, 0, 0, self, request)
          call MPI_Recv(got, n, MPI_INTEGER, 0, 0, self, MPI_STATUS_IGNORE)
          call MPI_Wait(request, MPI_STATUS_IGNORE)
          call expect(all(got(:n) == wanted(:n)), 'a described section')
        end do
        got = 0
        call MPI_Allgather(a(:rows, :columns, 3:1:-2), m, MPI_INTEGER, got, m, MPI_INTEGER, self)
        call expect(all(got(:m) == wanted(:m)), 'a copied section')
      end do
    end do
  end

  ! A blocking call describes these, unless its datatype spans several elements.
  subroutine long_sections()
    integer, parameter :: n = 9000
    integer, allocatable :: a(:, :)
    type(MPI_Datatype) :: one, two
    type(MPI_Status) :: status
    integer :: got
    allocate(a(4, n), source=0)
    a(1, :) = [(i, i = 1, n)]
    call MPI_Type_dup(MPI_INTEGER, one)
    call MPI_Type_contiguous(2, MPI_INTEGER, two)
    call MPI_Type_commit(two)
    call MPI_Sendrecv(a(1, :), n - 1, one, 0, 0, a(2, :), n, MPI_INTEGER, 0, 0, self, status)
    call MPI_Get_count(status, MPI_INTEGER, got)
    call expect(got == n - 1 .and. all(a(2, :got) == a(1, :got)) .and. a(2, n) == 0, 'a long row')
    call MPI_Sendrecv(a(1, :), n, MPI_INTEGER, 0, 0, a(3, :), n / 2, two, 0, 0, self, status)
    call expect(all(a(3, :) == a(1, :)) .and. all(a(4, :) == 0), 'a long row of pairs')
  end

  ! The datatype of a call's second section must not displace that of its first.
  subroutine many_shapes()
    integer, allocatable :: a(:, :)
    integer :: n
    allocate(a(2, 9000), source=0)
    do n = 2, 40
      a(1, 1) = n
      call MPI_Sendrecv(a(1, :), 1, MPI_INTEGER, 0, 0, a(2, :), n, MPI_INTEGER, 0, 0, self, MPI_STATUS_IGNORE)
      call expect(a(2, 1) == n, 'an old shape with a new one')
    end do
  end

  subroutine refused_sections()
    integer, asynchronous :: a(6)
    type(MPI_Request) :: request
    character(len=MPI_MAX_ERROR_STRING) :: text
    integer :: code, class, n
    call MPI_Comm_set_errhandler(self, MPI_ERRORS_RETURN)
    call MPI_Iallreduce(MPI_IN_PLACE, a(::2), 3, MPI_INTEGER, MPI_SUM, self, request, code)
    call MPI_Error_class(code, class)
    call MPI_Error_string(code, text, n)
    call expect(class == MPI_ERR_BUFFER .and. index(text, 'MPI_Iallreduce') > 0, 'a section in a collective')
    call MPI_Irecv(a(::2), 4, MPI_INTEGER, 0, 0, self, request, code)
    call expect(code /= MPI_SUCCESS, 'a section that is too short')
  end

  ! Only the call's own communicator returns errors.
  subroutine sections_of_no_datatype()
    integer, allocatable, asynchronous :: a(:, :)
    type(MPI_Comm) :: comm
    type(MPI_Request) :: request
    integer :: code, class
    allocate(a(2, 9000), source=0)
    call MPI_Comm_dup(self, comm)
    call MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN)
    call MPI_Send(a(1, :), 9000, MPI_DATATYPE_NULL, 0, 0, comm, code)
    call MPI_Error_class(code, class)
    call expect(class == MPI_ERR_TYPE, 'a long section of no datatype')
    call MPI_Irecv(a(1, :3), 3, MPI_Datatype(99999), 0, 0, comm, request, code)
    call MPI_Error_class(code, class)
    call expect(class == MPI_ERR_TYPE, 'a lasting section of no datatype')
  end
end
