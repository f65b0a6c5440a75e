from .plots.dispatch import plotted_data as plotted_data
from .plots.prediction import plane as plane
from .tables import csv_text as csv_text
from .tables import prediction_record as prediction_record
from .tables import written_frame as written_frame
from .venues import VENUES as VENUES
from .venues import width_in_inches as width_in_inches
