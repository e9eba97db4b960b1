survivors: "{{ ansible_play_hosts }}"
