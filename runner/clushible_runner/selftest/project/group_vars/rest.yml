layer: file
