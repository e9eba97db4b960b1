alive: "{{ ansible_play_hosts }}"
