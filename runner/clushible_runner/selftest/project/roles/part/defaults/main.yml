{layer: default, colour: blue}
