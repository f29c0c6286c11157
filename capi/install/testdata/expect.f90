! Ends the job unless the condition holds.
subroutine expect(condition, what)
  implicit none
  logical, intent(in) :: condition
  character(len=*), intent(in) :: what
  if (condition) return
  print '(2a)', 'wrong: ', what
  error stop
end
