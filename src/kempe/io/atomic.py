from kempe.io.output.atomic import whole_file as whole_file
