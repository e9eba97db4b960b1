- note: {say: throttled, at_most: 1}
  throttle: 1
