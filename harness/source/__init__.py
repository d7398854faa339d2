"""What source files hold, found without running them."""
