headrace_batches(headrace host cards.cpp devices.cpp grammar.cpp plan.cpp probe.cpp probe_json.cpp probe_page.cpp
  probe_text.cpp)
