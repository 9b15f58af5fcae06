from kempe.io.output.graphs import write_graph as write_graph
