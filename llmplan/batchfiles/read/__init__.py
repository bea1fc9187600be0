"""Reading requests and results, in whichever provider's shape they come."""
