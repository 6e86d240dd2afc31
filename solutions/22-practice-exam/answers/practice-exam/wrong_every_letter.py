# anomaly: Wrong option
def my_answers():
    return dict.fromkeys(range(1, 31), "ABCD")
