"""What is done with a prediction: whom to refer, and the promise about the others."""
