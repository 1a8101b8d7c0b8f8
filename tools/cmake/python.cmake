# `--report` looks for the Python package beside the program, so a built checkout needs only matplotlib.
# Where links cannot be made, an installed package serves.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/tools/python ${PROJECT_BINARY_DIR}/python RESULT link_status SYMBOLIC)
