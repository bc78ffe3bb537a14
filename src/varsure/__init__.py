"""Which measurements do we need, and which cases should go to an expert?"""
