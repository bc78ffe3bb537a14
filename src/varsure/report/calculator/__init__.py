"""calculator.html: the saved equation as one offline page."""
