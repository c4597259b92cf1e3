format: jb-book
root: book/index
parts:
  - caption: Dynamic textures
    chapters:
      - file: notebooks/01-linear-systems
      - file: notebooks/02-compression-prediction
      - file: notebooks/03-synthesis
      - file: notebooks/13-filtering
      - file: notebooks/14-estimates
      - file: notebooks/17-beyond-gaussian
  - caption: Recognition
    chapters:
      - file: notebooks/04-distances
      - file: notebooks/05-texture-recognition
      - file: notebooks/18-traffic
      - file: notebooks/06-gaits
  - caption: Segmentation
    chapters:
      - file: notebooks/15-mixtures
      - file: notebooks/07-regions
      - file: notebooks/08-moving-boundary
      - file: notebooks/09-hybrid-identification
      - file: notebooks/16-switching
      - file: notebooks/10-events
      - file: notebooks/11-moving-regions
  - caption: The paper, checked
    chapters:
      - file: book/results
      - file: notebooks/12-corrections
      - file: book/open-problems
  - caption: Using the book
    chapters:
      - file: book/manual/running
      - file: book/teaching
      - file: book/manual/publishing
      - file: book/manual/library
        sections:
          - file: book/manual/video
          - file: book/manual/textures
          - file: book/manual/inference
          - file: book/manual/tracks
          - file: book/manual/recognition
          - file: book/manual/regions
          - file: book/manual/events
          - file: book/manual/moving
          - file: book/manual/segment
          - file: book/manual/evaluate
  - caption: Reference
    chapters:
      - file: book/notation
      - file: book/glossary
      - file: book/data
      - file: book/api
      - file: book/commands
      - file: book/accuracy
      - file: book/performance
      - file: book/versions
      - file: book/bibliography
