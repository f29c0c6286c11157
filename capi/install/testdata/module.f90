! What module mpi converts on the way to C. It runs on three ranks.
program with_module
  use mpi
  use, intrinsic :: iso_c_binding
  implicit none
  integer, parameter :: world = MPI_COMM_WORLD, address = MPI_ADDRESS_KIND
  integer :: rank, e

  call MPI_Init_thread(MPI_THREAD_FUNNELED, rank, e)
  call expect(rank == MPI_THREAD_FUNNELED, 'the thread level')
  call MPI_Comm_rank(world, rank, e)
  call strings()
  call requests()
  call sentinels()
  call topologies()
  call windows()
  call files()
  call sizes()
  call MPI_Finalize(e)
  if (rank == 0) print '(a)', 'ok'

contains

  subroutine strings()
    character(len=MPI_MAX_OBJECT_NAME) :: name
    character(len=8) :: value
    integer :: info, n
    logical :: found
    call MPI_Comm_set_name(world, '  all  ', e)
    name = repeat('x', len(name))
    call MPI_Comm_get_name(world, name, n, e)
    call expect(name == '  all' .and. n == 5, 'a name')
    call MPI_Info_create(info, e)
    call MPI_Info_set(info, ' key ', ' a value ', e)
    call MPI_Info_get(info, 'key', 3, value, found, e)
    call expect(found .and. value == 'a v', 'a shortened value')
    call MPI_Info_get(info, 'other', 8, value, found, e)
    call expect(.not. found .and. value == 'a v', 'an absent value')
    n = 0
    call MPI_Info_get_string(info, 'key', n, value, found, e)
    call expect(n == 7 .and. value == 'a v', 'the length of a value')
    call MPI_Info_get_string(info, 'key', n, value, found, e)
    call expect(n == 7 .and. value == 'a value', 'a whole value')
  end

  subroutine requests()
    integer, parameter :: many = 100
    integer, asynchronous :: got(many)
    integer :: pending(many), indices(many), statuses(MPI_STATUS_SIZE, many), i, n
    do i = 1, many
      call MPI_Irecv(got(i), 1, MPI_INTEGER, 0, i, MPI_COMM_SELF, pending(i), e)
    end do
    call MPI_Send(70, 1, MPI_INTEGER, 0, 70, MPI_COMM_SELF, e)
    call MPI_Waitany(many, pending, i, MPI_STATUS_IGNORE, e)
    call expect(i == 70 .and. pending(70) == MPI_REQUEST_NULL, 'an index')
    call MPI_Send(1, 1, MPI_INTEGER, 0, 1, MPI_COMM_SELF, e)
    call MPI_Waitsome(many, pending, n, indices, statuses, e)
    call expect(n == 1 .and. indices(1) == 1 .and. statuses(MPI_TAG, 1) == 1, 'indices')
    do i = 2, many
      if (i /= 70) call MPI_Send(i, 1, MPI_INTEGER, 0, i, MPI_COMM_SELF, e)
    end do
    call MPI_Waitall(many, pending, MPI_STATUSES_IGNORE, e)
    call expect(all(got == [(i, i = 1, many)]) .and. all(pending == MPI_REQUEST_NULL), 'many requests')
    call MPI_Waitany(many, pending, i, MPI_STATUS_IGNORE, e)
    call expect(i == MPI_UNDEFINED, 'no index')
    call expect(all(MPI_STATUS_IGNORE == 0) .and. all(MPI_STATUSES_IGNORE == 0), 'ignored statuses')
  end

  subroutine sentinels()
    integer :: x, row(3), datatype
    integer(address) :: at
    call MPI_Get_address(MPI_BOTTOM, at, e)
    call expect(at == 0, 'the address of MPI_BOTTOM')
    x = rank
    call MPI_Get_address(x, at, e)
    call MPI_Type_create_hindexed(1, [1], [at], MPI_INTEGER, datatype, e)
    call MPI_Type_commit(datatype, e)
    call MPI_Bcast(MPI_BOTTOM, 1, datatype, 2, world, e)
    call MPI_F_sync_reg(x)
    call expect(x == 2, 'MPI_BOTTOM')
    row = 10 * rank + [0, 1, 2]
    call MPI_Alltoallw(MPI_IN_PLACE, [0], [0], [0], row, [1, 1, 1], [0, 4, 8], spread(MPI_INTEGER, 1, 3), world, e)
    call expect(all(row == [0, 10, 20] + rank), 'MPI_IN_PLACE')
  end

  subroutine topologies()
    integer :: grid, star, dims(2), coords(2), in, out, got(2)
    integer, allocatable :: sources(:), targets(:)
    logical :: periods(2), weighted
    call MPI_Cart_create(world, 2, [3, 1], [.false., .true.], .false., grid, e)
    call MPI_Cart_get(grid, 2, dims, periods, coords, e)
    call expect(all(periods .eqv. [.false., .true.]) .and. coords(1) == rank, 'logicals')
    sources = pack([1, 2], rank == 0)
    targets = pack([0], rank /= 0)
    call MPI_Dist_graph_create_adjacent(world, size(sources), sources, MPI_UNWEIGHTED, &
      size(targets), targets, MPI_UNWEIGHTED, MPI_INFO_NULL, .false., star, e)
    call MPI_Dist_graph_neighbors_count(star, in, out, weighted, e)
    call expect(.not. weighted, 'MPI_UNWEIGHTED')
    call MPI_Neighbor_alltoallw(rank, [1], [0_address], [MPI_INTEGER], &
      got, [1, 1], [4_address, 0_address], [MPI_INTEGER, MPI_INTEGER], star, e)
    if (rank == 0) call expect(all(got == [2, 1]), 'datatypes of neighbours')
  end

  subroutine windows()
    type(c_ptr) :: memory
    integer, pointer :: cell
    integer(address) :: at, value
    integer :: win
    logical :: found
    call MPI_Win_allocate(4_address, 4, MPI_INFO_NULL, world, memory, win, e)
    call c_f_pointer(memory, cell)
    call MPI_Win_fence(0, win, e)
    call MPI_Put(rank, 1, MPI_INTEGER, 2 - rank, 0_address, 1, MPI_INTEGER, win, e)
    call MPI_Win_fence(0, win, e)
    call expect(cell == 2 - rank, 'a put')
    call MPI_Get_address(cell, at, e)
    call MPI_Win_get_attr(win, MPI_WIN_BASE, value, found, e)
    call expect(value == at, 'MPI_WIN_BASE')
    call MPI_Win_get_attr(win, MPI_WIN_SIZE, value, found, e)
    call expect(value == 4, 'MPI_WIN_SIZE')
    call MPI_Win_free(win, e)
    call MPI_Alloc_mem(4_address, MPI_INFO_NULL, at, e)
    call c_f_pointer(transfer(at, memory), cell)
    call MPI_Free_mem(cell, e)
    call expect(MPI_Aint_diff(MPI_Aint_add(at, 3_address), at) == 3, 'addresses')
  end

  subroutine files()
    character(len=40) :: name = 'ranks'
    integer :: file, got(3)
    call MPI_File_open(world, ' ' // name, MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, file, e)
    call MPI_File_write_ordered(file, rank, 1, MPI_INTEGER, MPI_STATUS_IGNORE, e)
    call MPI_File_close(file, e)
    call MPI_Barrier(world, e)
    open(newunit=file, file='ranks', access='stream', action='read')
    read(file) got
    call expect(all(got == [0, 1, 2]), 'a file')
  end

  subroutine sizes()
    complex(8) :: z(2, 2)
    integer(2) :: small
    integer :: m, n
    call MPI_Sizeof(z, m, e)
    call MPI_Sizeof(small, n, e)
    call expect(m == 16 .and. n == 2, 'MPI_Sizeof')
  end
end
