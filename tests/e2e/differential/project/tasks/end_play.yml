- meta: end_play
  when: inventory_hostname == 'n1'
