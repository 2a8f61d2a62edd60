"""What every game must do, and what it must do with each capability that it claims."""
