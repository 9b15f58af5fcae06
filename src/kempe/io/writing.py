from kempe.io.output.samples import SAMPLE_COLUMNS as SAMPLE_COLUMNS
from kempe.io.output.samples import check_layout as check_layout
from kempe.io.output.samples import check_samples as check_samples
from kempe.io.output.samples import write_layout as write_layout
from kempe.io.output.samples import write_samples as write_samples
from kempe.io.output.tables import write_marginals as write_marginals
from kempe.io.output.tables import write_table as write_table
