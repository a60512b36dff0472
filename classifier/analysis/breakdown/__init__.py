"""`breakdown`: where a bucket's failures concentrate, and when they began.

A worked example. One tenant's tool sticks at 14:00, while version 1.8 is rolling out. Over the whole day 1.8 fails
more than 1.7, only because more of its runs came after 14:00. So the runs are put in order of time and cut into short
periods, and each value is compared with the other values within each period (`periods.py`). There the two versions
fail alike, and the tenant and the tool stand out. The periods' differences are added up into one test for each value
(`stats/changes.py`), which is corrected for the number of values. A value that only goes along with a stronger one,
such as that tenant's model, is then tested again with the stronger one held fixed (`search.py`).
"""
