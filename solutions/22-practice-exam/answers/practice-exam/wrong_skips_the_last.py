# anomaly: Wrong option
def my_answers():
    return dict(enumerate("DAABDAACCBDACBDBBDCACCADCBBDA", start=1))
