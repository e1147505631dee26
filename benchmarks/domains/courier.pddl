; A van carries parcels between towns. A drive may fail, or wear the van, which then does worse until it is serviced.
(define (domain courier)
  (:requirements :typing :negative-preconditions :probabilistic-effects :rewards)
  (:types town parcel)
  (:predicates (road ?from - town ?to - town) (garage ?t - town) (bound-for ?p - parcel ?t - town)
               (van-at ?t - town) (worn) (waiting ?p - parcel ?t - town) (aboard ?p - parcel) (delivered ?p - parcel))

  (:action drive
    :parameters (?from - town ?to - town)
    :precondition (and (van-at ?from) (road ?from ?to) (not (worn)))
    :effect (and (decrease (reward) 1)
                 (probabilistic 0.85 (and (van-at ?to) (not (van-at ?from))) 0.05 (worn))))

  (:action crawl
    :parameters (?from - town ?to - town)
    :precondition (and (van-at ?from) (road ?from ?to) (worn))
    :effect (and (decrease (reward) 1) (probabilistic 0.5 (and (van-at ?to) (not (van-at ?from))))))

  (:action service
    :parameters (?t - town)
    :precondition (and (van-at ?t) (garage ?t) (worn))
    :effect (and (decrease (reward) 1) (not (worn))))

  (:action collect
    :parameters (?p - parcel ?t - town)
    :precondition (and (van-at ?t) (waiting ?p ?t))
    :effect (and (decrease (reward) 1) (aboard ?p) (not (waiting ?p ?t))))

  (:action deliver
    :parameters (?p - parcel ?t - town)
    :precondition (and (van-at ?t) (aboard ?p) (bound-for ?p ?t))
    :effect (and (decrease (reward) 1) (delivered ?p) (not (aboard ?p)))))
