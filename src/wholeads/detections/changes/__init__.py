"""Did following change from one period to another?"""
