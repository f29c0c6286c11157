! Steps the heat equation in a box that is cut into slabs, with an exchange of
! faces and a global maximum in each step. It checks that a sine wave decays as
! it should, and prints the seconds that it took.
program heat
  use mpi_f08
  implicit none
  integer, parameter :: n = 96, depth = 32, steps = 300, face = (n + 2)**2
  real(8), parameter :: pi = acos(-1d0), rate = 0.125d0
  real(8), allocatable :: u(:, :, :), v(:, :, :), spare(:, :, :)
  real(8) :: start, first, peak, decay
  integer :: rank, ranks, below, above, step, i, j, k

  call MPI_Init()
  start = MPI_Wtime()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  below = merge(rank - 1, MPI_PROC_NULL, rank > 0)
  above = merge(rank + 1, MPI_PROC_NULL, rank < ranks - 1)

  allocate (u(0:n + 1, 0:n + 1, 0:depth + 1), v(0:n + 1, 0:n + 1, 0:depth + 1), source=0d0)
  do concurrent(k=1:depth, j=1:n, i=1:n)
    u(i, j, k) = sin(pi*i/(n + 1))*sin(pi*j/(n + 1))*sin(pi*(rank*depth + k)/(ranks*depth + 1))
  end do
  first = highest()

  do step = 1, steps
    call MPI_Sendrecv(u(:, :, depth), face, MPI_DOUBLE_PRECISION, above, 0, &
                      u(:, :, 0), face, MPI_DOUBLE_PRECISION, below, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    call MPI_Sendrecv(u(:, :, 1), face, MPI_DOUBLE_PRECISION, below, 1, &
                      u(:, :, depth + 1), face, MPI_DOUBLE_PRECISION, above, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    v(1:n, 1:n, 1:depth) = (1 - 6*rate)*u(1:n, 1:n, 1:depth) + rate*( &
                           u(0:n - 1, 1:n, 1:depth) + u(2:n + 1, 1:n, 1:depth) + &
                           u(1:n, 0:n - 1, 1:depth) + u(1:n, 2:n + 1, 1:depth) + &
                           u(1:n, 1:n, 0:depth - 1) + u(1:n, 1:n, 2:depth + 1))
    call move_alloc(u, spare)
    call move_alloc(v, u)
    call move_alloc(spare, v)
    peak = highest()
  end do

  decay = 1 - 6*rate + 2*rate*(2*cos(pi/(n + 1)) + cos(pi/(ranks*depth + 1)))
  if (.not. abs(peak/first - decay**steps) < 1d-10) error stop 'the wave did not decay as it should'
  if (rank == 0) print '(f0.6)', MPI_Wtime() - start
  call MPI_Finalize()

contains

  real(8) function highest() result(global)
    call MPI_Allreduce(maxval(u(1:n, 1:n, 1:depth)), global, 1, MPI_DOUBLE_PRECISION, MPI_MAX, MPI_COMM_WORLD)
  end function
end program
